warptune_library(warptune_compare SOURCES source.cpp USES warptune_db)
warptune_embed(warptune_compare compare_files comparison.hpp rules.hpp)
