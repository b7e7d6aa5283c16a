"""`backchat invite`: the pass that lets a browser or a room on another machine into the household."""

import argparse
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--new", action="store_true", help="replace the pass, so that the old one lets nobody in")
    choice("--revoke", action="store_true", help="let nobody in by a pass")


def run(args: argparse.Namespace) -> int:
    from backchat.household.invitation import kept_pass, revoke_pass

    if args.new or args.revoke:
        revoke_pass()
        print("The old pass no longer works. Restart the server to end calls that used it.", file=sys.stderr)
    if not args.revoke:
        advice = "Add this to the end of the server's link. It opens your home, lists, notes and rooms."
        print(advice, file=sys.stderr)
        print(f"&pass={kept_pass()}")
    return 0
