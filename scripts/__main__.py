"""The entry point. It imports nothing else until Ctrl-C is taken care of."""

import os
import signal

_INTERRUPTED = 130


def main() -> None:
    # Nothing needs cleaning up yet, and libraries turn a `KeyboardInterrupt` into other errors.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    from .main import run

    try:
        signal.signal(signal.SIGINT, usual)
        run()
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None


if __name__ == "__main__":
    main()
