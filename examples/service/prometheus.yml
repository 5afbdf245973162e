# Prometheus needs no admin token. Make one that reads only the metrics, and make another before it expires:
#
#   mintid token --subject prometheus --source '*' --scope metrics --ttl 365d > mintid.token
rule_files: [alerts.yml]

scrape_configs:
  - job_name: mintid
    scrape_interval: 30s
    # A scrape reads each busy source, and waits for a region that hangs.
    scrape_timeout: 25s
    # Behind a proxy with TLS, or on Cloudflare, this is https.
    scheme: http
    authorization: { credentials_file: mintid.token }
    static_configs:
      - targets: ["127.0.0.1:8787"]
