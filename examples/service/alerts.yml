# Prometheus's alert rules for a mintid server. With `critical`, callers are failing or soon will be.
groups:
  - name: mintid
    rules:
      - alert: MintidDown
        expr: up{job="mintid"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The server does not answer, or refuses the token. Holders mint until their leases end."

      - alert: MintidSourceDown
        expr: mintid_source_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.source }} cannot be read, or cannot store a grant. See the fault lines in the log."

      - alert: MintidSourcePaused
        expr: mintid_source_paused == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} is still paused. Finish its restore, or run mintid source resume."

      - alert: MintidStripeNotServing
        expr: mintid_stripe_serving == 0 unless ignoring (stripe) mintid_source_paused == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Stripe {{ $labels.stripe }} of {{ $labels.source }} grants nothing. See mintid source get."

      - alert: MintidRegionDown
        expr: mintid_region_up == 0 unless ignoring (region) mintid_source_paused == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.source }} has lost {{ or $labels.region "its first stripe" }}. Callers use the other regions.'

      - alert: MintidAllRegionsDown
        expr: max without (region) (mintid_region_up{region!=""}) == 0 unless mintid_source_paused == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No region of {{ $labels.source }} answers. Holders mint until their leases end."

      - alert: MintidRegionUnused
        expr: |
          increase(mintid_region_leases_total[1h]) == 0
          and increase(mintid_region_leases_total[1h] offset 1d) > 100
          and ignoring (region) sum without (region) (increase(mintid_region_leases_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} has stopped leasing in {{ $labels.region }} alone. Its callers may not reach it."

      - alert: MintidDailyCapNear
        expr: mintid_day_used_ratio > 0.8
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} has used {{ $value | humanizePercentage }} of its maxPerDay. Find the caller, or raise it."

      - alert: MintidDailyCapReached
        expr: mintid_day_used_ratio >= 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.source }} grants nothing more today, unless its maxPerDay is raised."

      - alert: MintidSourceRunningOut
        expr: mintid_source_spent_ratio > 0.8 unless mintid_layout_end_timestamp_seconds
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} has used {{ $value | humanizePercentage }} of its range."

      - alert: MintidLayoutEnding
        expr: mintid_layout_end_timestamp_seconds - time() < 2 * 365 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The layout of {{ $labels.source }} ends in {{ $value | humanizeDuration }}."

      - alert: MintidWorkersRunningOut
        expr: mintid_workers_in_use / mintid_workers > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} has {{ $value | humanizePercentage }} of its {{ $labels.pool }} worker IDs in use."

      - alert: MintidWorkersWaiting
        expr: mintid_workers_wait_until_timestamp_seconds > time()
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "After a restore, {{ $labels.source }} leases no {{ $labels.pool }} worker ID until {{ $value | humanizeTimestamp }}."

      - alert: MintidJournalDown
        expr: mintid_journal_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The journal is out of reach or refused. Series have stopped, and other sources stop at their ceilings. Run mintid journal status."

      - alert: MintidJournalIncomplete
        expr: mintid_journal_complete == 0 and mintid_journal_up == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The journal lacks some sources, so it could not be taken over. Run mintid journal status."

      - alert: MintidJournalBehind
        expr: mintid_journal_behind == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A change to {{ $labels.source }} is not in the journal, so a takeover would lose it."

      - alert: MintidRegisterLarge
        expr: mintid_register_bytes > 8e9
        labels: { severity: warning }
        annotations:
          summary: "Stripe {{ $labels.stripe }} of {{ $labels.source }} nears the 10 GB that Cloudflare allows it."
