# The wheel's compiled files, for scikit-build-core: the command and its two libraries.
cmake_minimum_required(VERSION 3.21)
project(warptune_wheel LANGUAGES NONE)

set(WARPTUNE_BUILD "" CACHE PATH "A finished build folder to take them from, in place of compiling")
if(NOT WARPTUNE_BUILD)
    set(WARPTUNE_BUILD ${PROJECT_BINARY_DIR}/engine)
    set(WARPTUNE_TUNER ON CACHE BOOL "")
    # A conda environment loads its own libstdc++, which may be older than the compiler's.
    set(WARPTUNE_STATIC ON CACHE BOOL "")
    set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "")
    set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
    add_subdirectory(.. ${WARPTUNE_BUILD} EXCLUDE_FROM_ALL)
    set(built warptune warptune_lookup)
endif()

# Copied first, since a wheel holds no symbolic links.
set(staged ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${staged})
add_custom_target(stage ALL VERBATIM DEPENDS ${built}
                  COMMAND ${CMAKE_COMMAND} -E copy ${WARPTUNE_BUILD}/warptune ${WARPTUNE_BUILD}/libwarptune_preload.so
                          ${WARPTUNE_BUILD}/db/libwarptune.so ${staged})
install(DIRECTORY ${staged} DESTINATION warptune USE_SOURCE_PERMISSIONS)
