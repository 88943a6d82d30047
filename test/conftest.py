"""Options for jobs that must not pass by skipping what they are there to run."""

import gc
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--require",
        action="append",
        default=[],
        metavar="NAME",
        help="fail if a test is skipped for lack of this module or program",
    )
    parser.addoption("--qemu", action="store_true", help="run the NEON kernels as Arm code")
    parser.addoption("--list-skipped", metavar="FILE", help="for a later `pytest @FILE`")


def pytest_configure():
    """As in the commands. At Python's own rate, collections are a tenth of the suite's time."""
    gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish(session):
    gc.freeze()
    names = session.config.getoption("require")
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(session.config, "workerinput"):
        return
    skipped = reporter.stats.get("skipped", [])
    if path := session.config.getoption("list_skipped"):
        tests = sorted({report.nodeid.partition("[")[0] for report in skipped})
        Path(path).write_text("\n".join(tests))
    for report in skipped:
        _, _, reason = report.longrepr
        if any(name in reason for name in names):
            reporter.write_line(f"MUST NOT SKIP {report.nodeid}: {reason}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
