"""Progress and the report, in a terminal or a notebook."""

import html
import re
import sys

from ._command import Listener


def progress_listener() -> Listener:
    ipython = sys.modules.get("IPython")
    if not ipython or not hasattr(ipython.get_ipython(), "kernel"):
        return lambda line: print(line, file=sys.stderr, flush=True)
    area = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
    lines: list[str] = []

    def show(line: str) -> None:
        if lines and re.match(r"\d+ s: \d+ tried", lines[-1]):
            lines.pop()
        lines.append(line)
        area.update({"text/plain": "\n".join(lines)}, raw=True)

    return show


def framed(page: str) -> str:
    """In a frame, the page's styles and scripts keep apart from the notebook's."""
    return (
        f'<iframe sandbox="allow-scripts" title="warptune report" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 720px; border: 0"></iframe>'
    )
