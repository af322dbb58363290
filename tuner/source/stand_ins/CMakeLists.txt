warptune_library(warptune_stand_ins SOURCES ${PROJECT_SOURCE_DIR}/kernel_templates/embedded.hpp)
warptune_embed(warptune_stand_ins stand_in_files
    algorithm array cfloat climits cmath cstddef cstdint cstdio cstdlib cstring functional limits type_traits utility
    cuda.h sys/types.h predefined.h warptune_overloads.h)
