from ottermark.cli import main

main(prog_name="ottermark")
