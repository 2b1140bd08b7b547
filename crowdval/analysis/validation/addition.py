"""A further analysis of the same samples, as the validation's report takes it in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from crowdval.reporting.drawing import WantedFigure
from crowdval.reporting.page import Block, Grid


@dataclass(frozen=True, eq=False)
class Addition:
    """Every part may be empty.

    Attributes:
        frames: By the name of their CSV file.
        details: Sentences for the finding, in the terminal too.
        notes: Sentences on how the data were handled.
        blocks: Its section of the page. The `figures` go after the first block.
        tables: By the name of their LaTeX file.
        for_paper: What it adds to the sentence for a paper.
        methods: What it adds to the methods paragraph.
    """

    frames: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    details: Sequence[str] = ()
    notes: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    figures: Sequence[WantedFigure] = ()
    tables: Mapping[str, Sequence[Grid]] = field(default_factory=dict)
    for_paper: str = ""
    methods: str = ""
