"""The pytest plugin. Every pytest loads this file, so the rest waits until a test asks for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from unsilent.pytest_plugin.hooks import Hooks
    from unsilent.pytest_plugin.recorded import RecordedTest

_HOOKS = "unsilent-recording"


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "the least severe finding that fails a recorded test: error (the default), warning or never"
    parser.getgroup("unsilent").addoption("--unsilent-fail-on", choices=("error", "warning", "never"), help=meaning)
    parser.addini("unsilent_fail_on", meaning, default="error")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "unsilent(fail_on='error', require_call=True): record the test, and fail it on what it lost"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("unsilent") or "unsilent_run" in getattr(item, "fixturenames", ()):
        _hooks(item.config).expect(item)


@pytest.fixture
def unsilent_run(request: pytest.FixtureRequest) -> RecordedTest:
    """Records the test, fails it on what it lost, and has assertions such as `assert_all_reached(records)`."""
    return _hooks(request.config).begin(request.node)


def _hooks(config: pytest.Config) -> Hooks:
    from unsilent.pytest_plugin.hooks import Hooks

    hooks: Any = config.pluginmanager.get_plugin(_HOOKS)
    if hooks is None:
        config.pluginmanager.register(hooks := Hooks(config), _HOOKS)
    return hooks  # type: ignore[no-any-return]
