suite: laptop
