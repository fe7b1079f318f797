# The adapter for the Boehm collector, libgc.
