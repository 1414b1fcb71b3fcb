"""Where there are no namespaces, the forker stands in for them.

Seccomp holds up certain calls of a worker and tells the forker. The forker either lets a call go
on, under all the other guards, or makes it itself on the worker's behalf. A worker can change a
path or an address after the forker has read it, so a call is let through only where the other
guards make that harmless.
"""
