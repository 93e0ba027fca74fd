from sqsd_lambda_cli.app import main

main()
