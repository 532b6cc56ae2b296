"""`cshapes status`."""

from datetime import datetime

from pipeline.commands.options import ConfigFiles, Pairs, Words, targets_and_config
from pipeline.errors import UserError


def status(words: Words = None, config: Pairs = None, configfile: ConfigFiles = None) -> None:
    """The jobs that are done, running and failed, and the time left, from any terminal."""
    from rich.console import Console

    from pipeline.settings.load import load_settings
    from pipeline.store.status import read_status
    from pipeline.workflow.engine.view import closing_lines, overview

    _, given = targets_and_config(words, config, configfile)
    # The data that other settings name need not be within this machine's reach.
    results = load_settings({key: given.get(key) for key in ("preset", "results")}).results
    if not (found := read_status(results)):
        raise UserError(f"no run has started in {results}; give the same --config as to the run")
    Console().print(overview(found))
    print(f"As of {datetime.fromtimestamp(found.updated):%Y-%m-%d %H:%M:%S}, in {results}.")
    for line in closing_lines(found):
        print(line)
