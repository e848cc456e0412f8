"""`alertd init` and `alertd import`: finding what to watch or run, and writing a drop-in for it.

They write only new files, and only once the config is known to load with them.
"""
