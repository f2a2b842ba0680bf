# Debian removes old versions from its archive, so a pinned package soon stops installing.
ignored: [DL3008]
