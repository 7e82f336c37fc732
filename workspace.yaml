# HANG_ASSETS_OUT and HANG_ASSETS_CONFIG say which store and settings file the definitions use.
load_from:
  - python_module:
      module_name: hang_assets.definitions
      location_name: hang-assets
