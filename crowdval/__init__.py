"""Check with paid raters whether people agree with your text model.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that a survey
host never loads torch or pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
