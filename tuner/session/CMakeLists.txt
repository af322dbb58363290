warptune_library(warptune_session SOURCES crew.cpp finals.cpp general_variant.cpp knobs.cpp pipeline.cpp search.cpp
                 session.cpp
                 USES warptune_device warptune_explain warptune_strategies)
