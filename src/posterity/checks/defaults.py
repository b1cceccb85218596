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
        exclusions, tangles = ruled_out(fit), not_identified(fit)
        findings += [*conflicts, *exclusions]
        findings += misfit(fit, is_prior_suspect=bool(conflicts or exclusions))
        # A prior that conflicts with the data, or stands in for them, is bound to matter.
        findings += tangles + prior_sensitive(fit, {each.line for each in conflicts + tangles})
    return tuple(findings)
