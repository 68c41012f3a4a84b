"""What every kind of report has in common."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest

from engine_eval.report_kinds import KINDS, load_report
from engine_eval.reports.junit import write_junit
from engine_eval.schemas import all_schemas, schema_named
from tests.released.test_first import REPORTS


@pytest.mark.parametrize("name", all_schemas())
def test_every_field_has_a_description(name):
    schema = schema_named(name)
    for title, part in {name: schema, **schema.get("$defs", {})}.items():
        for field, about in part.get("properties", {}).items():
            assert about.get("description"), f"{title}.{field}"


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_the_envelope(kind):
    fields = schema_named(kind.model_fields["kind"].default)["properties"]
    assert {"kind", "formatVersion", "verdict", "exitCode", "environment"} <= fields.keys()


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_fits_its_schema_and_gives_junit(released, tmp_path, name):
    report = load_report(released / name)
    jsonschema.validate(json.loads(json.dumps(report.as_json())), schema_named(report.kind))
    write_junit(report.kind, report.junit_cases(), tmp_path / "junit.xml")
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert int(suite.get("tests")) > 0
    assert bool(int(suite.get("failures")) + int(suite.get("errors"))) == bool(report.exit_code)
