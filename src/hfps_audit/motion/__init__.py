"""From pictures to motion, and to each interval's fault."""
