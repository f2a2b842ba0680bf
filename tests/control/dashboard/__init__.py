"""The dashboard, in headless Chromium. As a package, its tests share one browser."""
