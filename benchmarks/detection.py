"""What the tests that guess catch, and how often they cry wolf: python -m benchmarks.detection --help"""

import os

import click

from benchmarks import baselines, cards, counts

main = click.Group(help=__doc__, commands=[counts.command, baselines.command, cards.command])

if __name__ == "__main__":
    os.environ.update(DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
    main()
