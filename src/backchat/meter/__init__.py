"""Turn latency of any voice agent, measured from its audio.

Every way in (files, devices, the caller) fills a `Timeline` through the same `Detector`. `pairing` turns
a timeline into turns and interruptions, `result` sums them up, and `exports` saves them.
"""
