from argparse import Namespace

from recsys.runs.folder import RunFolder
from recsys.runs.lookup import find_path
from recsys.settings.tracking import default_uri


def tracking_uri(options: Namespace) -> str:
    return options.tracking_uri or default_uri()


def named_run(options: Namespace) -> RunFolder:
    return RunFolder(find_path(options.run, tracking_uri(options)))
