"""The inputs. Students see the groups "public" and "search"; every other group is hidden.

They keep the handout's promises: no near-ties, and no probability so small that a guard such as
log(p + 1e-9) would matter. Every submission is run on every search case, so those are few and
small: enough to tell the mistakes apart, and to show whatever a hidden case would catch.
"""
