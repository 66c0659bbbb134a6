version: v2
breaking:
  use:
    - FILE
lint:
  use:
    - STANDARD
  # The RPCs share `Board` and `Solution`, and the service is `Solver`.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
    - SERVICE_SUFFIX
