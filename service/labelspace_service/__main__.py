"""`python -m labelspace_service` is the `labelspace` command."""

from labelspace_service.cli.main import main

if __name__ == "__main__":
    main()
