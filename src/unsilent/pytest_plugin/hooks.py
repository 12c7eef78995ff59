"""When a test is recorded, and when it is judged."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

import pytest

from unsilent.config import ConfigError, load_settings
from unsilent.model import Settings
from unsilent.pytest_plugin.recorded import RecordedTest
from unsilent.recorder import capturing
from unsilent.report import Threshold

_NO_CALL = (
    "no model call was recorded, so nothing was checked\n"
    "  help: calls are seen in this process, as they pass through httpx, aiohttp or requests; mock the transport and "
    "not the client, or say @pytest.mark.unsilent(require_call=False)"
)


class Hooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._settings: Settings | None = None
        self._item: pytest.Item | None = None
        self._test: RecordedTest | None = None
        self._is_judged = False

    def expect(self, item: pytest.Item) -> None:
        """Recording begins after the wider fixtures, or their calls would count for whichever test is first."""
        self._item = item

    def begin(self, item: pytest.Item) -> RecordedTest:
        if self._test is None:
            self._options(item)
            settings = self._prepare()
            self._item, self._is_judged = item, False
            self._test = RecordedTest(capturing.Capture(item.nodeid, settings))
        return self._test

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        if self._item and fixturedef.scope == "function":
            with suppress(pytest.fail.Exception):  # it is raised again when the test is called
                self.begin(self._item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        if self._item is item:
            with suppress(pytest.fail.Exception):
                self.begin(item)
        yield

    @pytest.hookimpl(trylast=True, specname="pytest_runtest_call")
    def pytest_runtest_call_passed(self, item: pytest.Item) -> None:
        """It is not reached if the test raised."""
        if self._item is not item:
            return
        test, (fail_on, require_call) = self.begin(item), self._options(item)
        test._capture.end()
        self._is_judged = True
        try:
            captured = test._read()
        except capturing.NotRecorded as error:
            failure = f"the test could not be recorded: {error}"
        else:
            report = captured.report()
            failure = str(report) if report.failed(fail_on) else ""
            if require_call and not captured.has_call:
                failure = f"{_NO_CALL}\n\n{failure}".rstrip()
            if report.runs and not failure:
                item.add_report_section("call", "unsilent", str(report))
        if failure:
            pytest.fail(failure, pytrace=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """A test that failed by itself gets the diagnosis too, which may well say why."""
        if self._test and call.excinfo and not self._is_judged and self._item is item:
            self._test._capture.end()
            with suppress(capturing.NotRecorded):
                if (report := self._test._read().report()).runs:
                    item.add_report_section(call.when, "unsilent", str(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self) -> None:
        if self._test:
            self._test._capture.end()
        self._item = self._test = None

    def _prepare(self) -> Settings:
        """In the folder that pytest was started in, wherever a fixture has gone since."""
        if self._settings is None:
            here = os.getcwd()
            os.chdir(self._config.invocation_params.dir)
            try:
                self._settings = load_settings(None)
                capturing.prepare()
            except ConfigError as error:
                raise pytest.fail.Exception(f"unsilent: {error}", pytrace=False) from None
            finally:
                os.chdir(here)
        return self._settings

    def _options(self, item: pytest.Item) -> tuple[Threshold, bool]:
        fail_on = self._config.getoption("unsilent_fail_on") or self._config.getini("unsilent_fail_on")
        options = {"fail_on": fail_on, "require_call": True}
        for marker in reversed(list(item.iter_markers("unsilent"))):
            if marker.args or not options.keys() >= marker.kwargs.keys():
                pytest.fail("the marker `unsilent` takes only the keywords fail_on and require_call", pytrace=False)
            options.update(marker.kwargs)
        if options["fail_on"] not in get_args(Threshold):
            pytest.fail(f"unsilent: fail_on is error, warning or never, not {options['fail_on']!r}", pytrace=False)
        return options["fail_on"], bool(options["require_call"])
