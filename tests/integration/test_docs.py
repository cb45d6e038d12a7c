"""The manual says what the product does: its YAML is valid, its links lead somewhere, and its examples run."""

import re

import click
import pytest
import yaml
from workshop import ROOT, select_from

from dbt_gate.cli import cli

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")])


def blocks(page, language):
    found = re.findall(rf"(?ms)^( *)```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"))
    return [re.sub(rf"(?m)^{indent}", "", text) for indent, text in found]


def test_every_model_in_the_manual_has_valid_gate_config(duck, dbt_utils_if_any):
    examples = [text for page in PAGES for text in blocks(page, "yaml") if text.startswith("models:\n  - name")]
    examples = [text for text in examples if dbt_utils_if_any or "dbt_utils." not in text]
    assert len(examples) > 12
    if dbt_utils_if_any:
        duck.install("dbt_utils", dbt_utils_if_any)

    sources, refs = {}, set()
    for number, text in enumerate(examples):
        for source, table in re.findall(r"source\('(\w+)', *'(\w+)'\)", text):
            sources.setdefault(source, set()).add(table)
        parents = re.findall(r"ref\('(\w+)'\)", text)
        refs |= set(parents)
        models = [model | {"name": f"{model['name']}_{number}"} for model in yaml.safe_load(text)["models"]]
        duck.write(f"models/example_{number}.yml", {"models": models})
        for model in models:
            duck.write(
                f"models/{model['name']}.sql", " union all ".join(["select 1", *(select_from(f"ref('{name}')") for name in parents)])
            )
    for name in refs:
        duck.write(f"models/{name}.sql", "select 1")
    listed = [{"name": source, "tables": [{"name": table} for table in tables]} for source, tables in sources.items()]
    duck.write("models/sources.yml", {"sources": listed})
    duck.settings(flags={"validate_macro_args": True, "warn_error_options": {"error": ["InvalidMacroAnnotation"]}})

    reply = duck.gate("check", "--config-only")
    assert (reply.code, reply.json.get("mistakes")) == (0, []), reply.out


def test_the_micro_batch_example(shop):
    page = ROOT / "docs/incremental.md"
    shop.write("models/clicks.sql", blocks(page, "sql")[-1])
    shop.write("models/clicks.yml", blocks(page, "yaml")[-1])
    landed = []

    def land(*clicks):
        landed.extend({"landing_id": len(landed) + 1, "click_id": click, "page": page} for click, page in clicks)
        shop.load("clicks", landed)
        return shop.gate("build")["clicks"]

    assert land((1, "a"), (2, None), (3, "a"), (4, "a")).counts() == (4, 3, 1, 0)
    assert land((5, None), (6, "a")).decision == "hold"
    assert shop.gate("quarantine", "repair", "clicks", "--where", "click_id = 2", "--set", "page=b", "--reason", "known").code == 0
    assert land((4, "a"), (7, "a")).counts() == (5, 4, 1, 0)
    assert land().decision == "publish"
    assert shop.rows("main_dw.clicks", "click_id") == [(1,), (2,), (3,), (4,), (6,), (7,)]
    assert shop.kept("clicks__queue", "click_id, _gate_state") == [(2, "released"), (5, "open")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], f"{path}#{anchor}"


def test_every_test_and_helper_is_described():
    described = {macro["name"] for macro in yaml.safe_load((ROOT / "macros/macros.yml").read_text())["macros"]}
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/tests/*.md"))
    for file in ROOT.glob("macros/tests/*.sql"):
        assert f"test_{file.stem}" in described and f"# `{file.stem}`\n" in manual
    assert {"in_window", "pin", "published", "as_published", "watermark"} <= described


def test_every_command_has_an_example_and_is_in_the_reference():
    reference, context = (ROOT / "docs/commands.md").read_text(encoding="utf-8"), click.Context(cli)
    for name in cli.list_commands(context):
        command = cli.get_command(context, name)
        assert f"| `{name}" in reference
        for each in (command, *getattr(command, "commands", {}).values()):
            assert "Example" in each.help, each.name
