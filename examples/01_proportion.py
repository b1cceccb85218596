"""A proportion: how much of the globe is water, from nine tosses? The answer is exact."""

import posterity as po

model = po.Model("""
    water ~ Binomial(tosses, p)  # `water` and `tosses` are in the data, so `p` is the unknown
    p ~ Uniform(0, 1)
""")
post = model.fit({"water": 6, "tosses": 9})
print(post)
print("The chance that most of it is water:", post.probability("p > 0.5"))

# More tosses: yesterday's posterior is today's prior.
print(post.update({"water": 8, "tosses": 11}))
