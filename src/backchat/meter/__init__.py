"""Turn latency of any voice agent, measured from its audio."""
