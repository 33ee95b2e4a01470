import os

import pytest
from hypothesis import HealthCheck, settings

_REPEATABLE = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}

settings.register_profile("quick", derandomize=True, **_REPEATABLE)
# pytest --hypothesis-profile=fuzz
settings.register_profile("fuzz", max_examples=10_000, derandomize=False, **_REPEATABLE)
settings.load_profile("quick")


def pytest_sessionfinish(session):
    """CI has every program that the tests need, so there a skip would only hide a gap."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped") if reporter else None
    if skipped and os.environ.get("CI") == "true":
        reporter.write_line(f"\nFAILED: {len(skipped)} skipped, and CI=true allows none", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
