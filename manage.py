#!/usr/bin/env python
from facestudy.console import main

if __name__ == "__main__":
    main()
