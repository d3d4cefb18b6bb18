"""Why will my network not learn? `tg.checkup` measures it, suspects a cause, and tries the cure on a copy.

To read its source, begin with `examination.py`, which calls the others in this order:

- `patient.py` takes a copy of the model, and a sample of the examples.
- `trials.py` trains a copy briefly, with some changes, and judges whether they helped.
- `suspects.py` says what a suspect is. `scales.py`, `symptoms.py` and `rates.py` look for them.
- `causes.py` decides, by trials, which suspects are causes.
- `leaks.py`, `no_signal.py` and `validation.py` look for faults in the data.
- `summary.py` and `report.py` put the result into words.
"""

from tinygrad_edu.checkups.examination import checkup
from tinygrad_edu.checkups.report import Checkup, Finding

__all__ = ["Checkup", "Finding", "checkup"]
