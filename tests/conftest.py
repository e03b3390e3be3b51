"""Gives every test the same signals, and ends the run with the line `N passed, N failed`."""

import signal


def pytest_configure():
    # Under nohup or `&`, children would inherit ignored signals. They do not inherit a handler.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
