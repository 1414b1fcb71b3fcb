"""The untrusted side: confined children that run a submission's cells. It holds no secret."""
