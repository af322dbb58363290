// The same program as slow.cu, with the exported kernel and its launcher in the kernel's place.
#include "scene.h"
#include "tuned.cu"

int main() {
    Scene scene;
    return scene.check_and_time([&] {
        return blur_launch(scene.grid, scene.block, scene.out, scene.in, scene.width, scene.height,
                           scene.radius);
    });
}
