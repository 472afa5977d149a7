"""The `reconcile` command, which joins two branches of a record during or after a merge or a rebase.

If both branches used the same ids, the *kept* side keeps them and the *moving* side's entries are renumbered. These
roles are independent of git's *ours* and *theirs*. The *fork* is the last commit that both sides share.
"""
