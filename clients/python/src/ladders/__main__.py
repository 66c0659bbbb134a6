"""Adds the answers to a Parquet file of boards.

Exits 0 if every board was answered, 1 if some were bad, and 2 if the run could not finish.
"""

import argparse
import re
import signal
import sys
from pathlib import Path

import grpc

import ladders

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_BAR_WIDTH = 30


def duration(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+)(ms|s|m|h)", text)):
        raise argparse.ArgumentTypeError("give a time such as 20s or 5m")
    return int(found[1]) * _SECONDS[found[2]]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m ladders", description=__doc__, allow_abbrev=False)
    flag, switch = parser.add_argument, "store_true"
    flag("source", metavar="SOURCE")
    flag("target", metavar="TARGET", help="appears whole or not at all, and may be SOURCE")
    flag("--board-column", metavar="COLUMN", help="the column that holds the boards")
    flag("--ignore-unknown-fields", action=switch, help="copy a column that is named like a rule")
    flag("--route", action=switch, help="add the rolls of a shortest game")
    flag("--mean", action=switch, help="add the mean and the deviation of a game's length")
    flag("--moves-left", action=switch, help="add the fewest moves from every position")
    flag("--die-sides", type=int, default=6, choices=range(1, 101), metavar="N", help="1 to 100")
    flag("--start-off-board", action=switch, help="start before square 1")
    flag("--overshoot", type=str.lower, default="stay", choices=["stay", "win", "bounce"])
    flag("--chain-jumps", action=switch, help="keep jumping until a plain square")
    flag("--workers", type=int, metavar="N", help="threads that solve; one per core by default")
    flag("--server", action="append", metavar="URL", help="solve on this server; may be repeated")
    flag("--retry-for", type=duration, default="20s", metavar="TIME", help="20s by default")
    flag("--token-file", type=Path, metavar="FILE", help="send the first token in this file")
    flag("--tls-ca", type=Path, metavar="FILE", help="trust this PEM authority")
    flag("--tls-cert", type=Path, metavar="FILE", help="present this PEM client certificate")
    flag("--tls-key", type=Path, metavar="FILE", help="the client certificate's PEM private key")
    return parser


def _client(flags: argparse.Namespace) -> ladders.Client:
    if not flags.server:
        return ladders.Client.local(workers=flags.workers)
    files = flags.tls_ca, flags.tls_key, flags.tls_cert
    is_secure = any(files) or any(url.startswith("https://") for url in flags.server)
    if is_secure and any(url.startswith("http://") for url in flags.server):
        raise ValueError("an http:// URL is plaintext; with TLS, give only https:// URLs")
    tls = is_secure and grpc.ssl_channel_credentials(*(f and f.read_bytes() for f in files))
    token = None
    if flags.token_file:
        token = flags.token_file.read_text("utf-8-sig").strip().partition("\n")[0]
    addresses = [re.sub(r"^https?://|/$", "", url) for url in flags.server]
    return ladders.Client(addresses, tls=tls, token=token, retry_for=flags.retry_for)


def _show_progress(done: int, total: int) -> None:
    bar = ("#" * (_BAR_WIDTH * done // total)).ljust(_BAR_WIDTH)
    print(f"\r[{bar}] {done:,} of {total:,} rows", end="\n" * (done == total), file=sys.stderr)


def main() -> int:
    flags = _parser().parse_args()
    names = "die_sides", "start_off_board", "overshoot", "chain_jumps"
    # Exiting by an exception removes the unfinished file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with _client(flags) as client:
            bad = client.solve_parquet(
                flags.source,
                flags.target,
                column=flags.board_column,
                ignore_unknown_fields=flags.ignore_unknown_fields,
                rules=ladders.Rules(**{name: getattr(flags, name) for name in names}),
                means=flags.mean,
                routes=flags.route,
                moves_left=flags.moves_left,
                progress=_show_progress if sys.stderr.isatty() else None,
            )
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    # An uncaught error would exit 1, which promises an answer or a reason for every row.
    except Exception as error:
        print(f"ladders: {flags.source}: {error}", file=sys.stderr)
        return 2
    if bad:
        print(f"{flags.target}: bad rows: {bad}; the column `error` says why", file=sys.stderr)
    return int(bad > 0)


if __name__ == "__main__":
    sys.exit(main())
