"""The checks that every fit runs on itself."""

import numpy as np

from ..engines import Posterior
from ..findings import Finding
from .fitted import Fitted
from .misfit import misfit
from .not_identified import not_identified
from .prior_conflict import prior_conflict
from .prior_sensitive import prior_sensitive
from .ruled_out import ruled_out


def run(posterior: Posterior) -> tuple[Finding, ...]:
    """What looks doubtful about a fitted model. The same fit always has the same findings."""
    if posterior.is_prior or not posterior.joint.observed:
        return ()
    # Vague priors and probes beyond a bound overflow; each check says what it makes of that.
    with np.errstate(all="ignore"):
        findings: list[Finding] = []
        if posterior.method == "quap":
            from .approximation import approximation

            findings += approximation(posterior)
        fit = Fitted(posterior)
        conflicts = prior_conflict(fit)
        findings += [*conflicts, *ruled_out(fit), *misfit(fit), *not_identified(fit)]
        # A prior that conflicts with the data is bound to pull on the answer too.
        findings += prior_sensitive(fit, {each.line for each in conflicts})
    return tuple(findings)
