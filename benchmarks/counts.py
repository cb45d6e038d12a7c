"""How often `volume` alarms on real daily counts, untouched and damaged, after eight weeks of history.

FILE is a CSV file with the columns series, day and count. A day that it lacks is loaded as empty, and not scored.
"""

from datetime import date, timedelta
from pathlib import Path
from statistics import mean

import click
from tests.workshop import Workshop, quoted, rule

from benchmarks import replay

DAMAGE = {"Untouched": 1, "A quarter lost": 0.75, "Halved": 0.5, "Doubled": 2}
#: Every series is moved to start here, so that one window holds them all.
FIRST = date(2024, 1, 1)
FIRST_SCORED = FIRST + timedelta(weeks=8)


def _load(shop: Workshop, file: Path) -> dict[str, list[date]]:
    """Give each series' days."""
    shop.sql(f"""
        create table counts as
        select series, date '{FIRST}' + cast(day - min(day) over (partition by series) as integer) as day, count
        from read_csv({quoted(file.resolve())})""")
    return dict(shop.sql("select series, list(day order by day) from counts group by series order by series"))


def _write_models(shop: Workshop, names: list[str], factor: float) -> None:
    for number, name in enumerate(names):
        rows = f"select day, unnest(range(cast(count * {factor} as bigint))) as n from main.counts where series = {quoted(name)}"
        shop.model(f"series_{number}", rule("volume", day="day"), sql=rows, materialized="view")


@click.command("volume", help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    with replay.scratch_project() as shop:
        series = _load(shop, file)
        length = (max(days[-1] for days in series.values()) - FIRST).days + 1
        scored = {name: [str(day) for day in days if day >= FIRST_SCORED] for name, days in series.items()}
        if short := [name for name, days in scored.items() if not days]:
            raise click.ClickException(f"A series must be longer than eight weeks: {', '.join(short)}.")
        _write_models(shop, list(series), 1)
        replay.publish(shop, FIRST, length)

        rates: dict[str, list[float]] = {name: [] for name in series}
        for factor in DAMAGE.values():
            _write_models(shop, list(series), factor)
            measures = replay.judge(shop, FIRST, length)
            for number, name in enumerate(series):
                days = measures[f"dbt_gate_volume_series_{number}_day"]
                rates[name].append(mean(replay.is_outside(days[day]) for day in scored[name]))

    rates["Mean"] = [mean(column) for column in zip(*rates.values(), strict=True)]
    click.echo(f"| Series | Days | {' | '.join(DAMAGE)} |\n|---|---|{'---|' * len(DAMAGE)}")
    for name, row in rates.items():
        click.echo(f"| {name} | {len(scored.get(name, [])) or ''} | {' | '.join(f'{rate:.1%}' for rate in row)} |")
