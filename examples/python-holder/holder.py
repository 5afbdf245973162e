"""A mintid holder that follows docs/contributing/protocol.md, with only Python's standard library.

Usage: MINTID_URL=... MINTID_TOKEN=... python3 holder.py SOURCE COUNT
"""

import itertools
import json
import os
import random
import sys
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

LEAD_MS = 1_000
TIMEOUT_S = 10


class MintError(Exception):
    pass


def mint(url, token, source):
    """Returns an iterator of the source's IDs. Use it from one thread, and never across a fork."""

    def ask(body, is_new):
        """Asks until a lease comes that `is_new` accepts."""
        request = Request(
            f"{url.rstrip('/')}/v1/sources/{source}/leases?need=1",
            json.dumps(body).encode(),
            # Cloudflare's Browser Integrity Check can block Python's own user agent.
            {"authorization": f"Bearer {token}", "content-type": "application/json", "user-agent": "mintid-example"},
        )
        deadline = time.monotonic() + TIMEOUT_S
        for attempt in itertools.count():
            pause = min(0.04 * 2**attempt, 2) * random.uniform(0.5, 1)
            try:
                with urlopen(request, timeout=3) as reply:
                    lease = json.load(reply)
                if is_new(lease):
                    return lease
                cause = "the reply repeated an earlier one"
            except HTTPError as error:
                cause = f"{error.code} {error.read().decode(errors='replace')}"
                if error.code != 429 and error.code < 500:
                    raise MintError(cause) from error
                pause = max(pause, int(error.headers.get("retry-after", 0)))
            except (OSError, HTTPException) as error:
                cause = error
            if time.monotonic() + pause > deadline:
                raise MintError(f"no lease came in time: {cause}")
            time.sleep(pause)

    # A source ignores the keys of the other kind, so one request serves for both.
    first = ask({"ms": 1_000, "count": 32}, lambda _: True)
    return snowflakes(first, ask) if first["kind"] == "snowflake" else numbers(first, ask)


def numbers(run, ask):
    latest = {}  # For each stripe, the last run that it granted.

    def is_new(run):
        last = latest.get(run["stripe"])
        if last is None or int(run["first"]) > int(last["first"]) + (last["count"] - 1) * last["step"]:
            return True
        if run == last:
            return False
        raise MintError("rewound: the coordinator granted numbers that it had granted before")

    while True:
        latest[run["stripe"]] = run
        first = int(run["first"])
        yield from range(first, first + run["count"] * run["step"], run["step"])
        # With a new count, a restored coordinator's reply cannot look like a repeated one.
        counts = {last["count"] for last in latest.values()}
        run = ask({"count": next(count for count in itertools.count(1_000) if count not in counts)}, is_new)


def snowflakes(window, ask):
    layout = window["layout"]
    epoch, tick_ms = layout["epochMs"], layout["tickMs"]
    cursor = 0  # Every tick before this time is spent.

    def now():
        return local_ms() + offset

    def is_new(lease):
        if lease["layout"] != layout:
            raise MintError("conflict: the source's layout has changed")
        return lease["until"] > window["until"]

    while True:
        offset = window["now"] - local_ms()
        while (tick := max(cursor, window["from"], now() - (now() - epoch) % tick_ms)) < window["until"]:
            cursor = tick + tick_ms
            time.sleep(max(0, tick - LEAD_MS - now()) / 1_000)
            for sequence in range(1 << dict(layout["fields"])["sequence"]):
                yield pack(layout, (tick - epoch) // tick_ms, window["worker"], sequence)
                if now() >= cursor:
                    break
        window = ask({"ms": 5_000, "worker": window["worker"], "after": window["until"]}, is_new)


def pack(layout, ticks, worker, sequence):
    """Fills the fields from the lowest up. Those other than time and sequence share the worker ID's bits."""
    snowflake = shift = 0
    for name, bits in reversed(layout["fields"]):
        if name in ("time", "sequence"):
            value = ticks if name == "time" else sequence
        else:
            worker, value = divmod(worker, 1 << bits)
        snowflake |= value << shift
        shift += bits
    return snowflake


def local_ms():
    return time.monotonic_ns() // 1_000_000


if __name__ == "__main__":
    source, count = sys.argv[1:]
    try:
        for minted in itertools.islice(mint(os.environ["MINTID_URL"], os.environ["MINTID_TOKEN"], source), int(count)):
            print(minted)
    except MintError as error:
        sys.exit(f"holder.py: {error}")
