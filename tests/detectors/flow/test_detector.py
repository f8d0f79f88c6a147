import subprocess
import sys

from support.routine import add, routine

from oddhours import detectors
from oddhours.detectors.flow.detector import TOO_FEW
from oddhours.detectors.scoring import Scorer
from oddhours.features.pipeline import update_features
from oddhours.progress import Progress


def test_scoring_needs_no_jax():
    program = "import sys, oddhours.workspace, oddhours.detectors.fusion, oddhours.detectors.flow.detector"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'jax' not in sys.modules"], check=True)


def test_it_says_once_that_it_had_too_few_events(store):
    said, progress = [], Progress()
    progress.note = said.append
    add(store, routine(range(0, 120, 3), people=2))
    scorer = Scorer(store, detectors.load("flow", store.settings), progress)
    with store.writing():
        update_features(store)
        scorer.catch_up()
    assert len(scorer.fits()) == 3
    assert said == [TOO_FEW]
