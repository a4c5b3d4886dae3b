# So that the window's figures are recorded before a swap, and often after it.
deploy:
  intervals: {slow: 1m}
