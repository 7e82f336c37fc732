"""This package has the parts of `dashboard_site`: the folders of data, and the index that names them."""
