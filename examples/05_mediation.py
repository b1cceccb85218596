"""A causal question: what would training do to wages, in all and by way of skill?

The data are simulated. The total effect is 0.2 + 0.8 × 0.5 = 0.6.
"""

import numpy as np

import posterity as po

arrows = "age -> training, wage; training -> skill -> wage; training -> wage"
print("Adjust for:", po.adjustment_sets(arrows, "training", "wage"))

model = po.Model("""
    training ~ Normal(t_age * age, 1)
    skill ~ Normal(s_training * training, sd_skill)  # an outcome that predicts another
    wage ~ Normal(w_training * training + w_skill * skill + w_age * age, sd_wage)
    t_age, s_training, w_training, w_skill, w_age ~ Normal(0, 1)
    sd_skill, sd_wage ~ Exponential(1)
""")
truth = {"t_age": -0.7, "s_training": 0.8, "w_training": 0.2, "w_skill": 0.5, "w_age": 0.6}
ages = np.random.default_rng(1).normal(size=200)
people = model.simulate({"age": ages}, truth | {"sd_skill": 0.5, "sd_wage": 0.5}, seed=2)

post = model.fit(people, seed=1)
print(post)
total = post.effect("training", on="wage", start=0, end=1)
print(total)

# `do` cuts the arrow from age to training, and simulates skill and then wages.
print(post.predict({"age": [-1, 1]}, do={"training": 2}))
