"""An ordered outcome and an ordered predictor: how often do people read, by their schooling?

The data are simulated.
"""

import numpy as np

import posterity as po

model = po.Model("""
    reads ~ OrderedLogit(phi, cuts)
    reads = levels(reads, ["never", "monthly", "weekly", "daily"])
    cuts ~ Ordered(Normal(0, 2))

    # `b` is the whole effect, from the lowest level to the highest. Each step takes a share.
    phi = b * cumsum([0, steps])[schooling]
    schooling = levels(schooling, ["none", "primary", "secondary", "degree"])
    steps ~ Dirichlet(2, 3)
    b ~ Normal(0, 2)
""")
levels = ["none", "primary", "secondary", "degree"]
truth = {"cuts": [-0.5, 0.7, 2], "b": 2, "steps": [0.6, 0.1, 0.3]}
survey = model.simulate({"schooling": np.repeat(levels, 100)}, truth, seed=1)

post = model.fit(survey, seed=1)
print(post)
print(post.predict({"schooling": levels}))
