// What each twin and each C++ peer includes. They are shared libraries, which work on the benchmark's own buffers.

#include <stdexcept>
#include <string>

struct Array {
    void* address;
    size_t bytes;
};

// The row's inputs, and then its output.
struct Arrays {
    const Array* arrays;
    size_t count;

    template <typename T> T* get(size_t index) const { return static_cast<T*>(at(index).address); }

    template <typename T> size_t length(size_t index) const { return at(index).bytes / sizeof(T); }

    const Array& at(size_t index) const {
        if (index >= count) throw std::runtime_error("the row has no array " + std::to_string(index));
        return arrays[index];
    }
};

// Each twin defines this. It queues one launch on the default stream, and does not wait.
void launch(size_t size, const Arrays& arrays);

inline unsigned blocks(size_t threads, unsigned block) { return (threads + block - 1) / block; }

inline void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Device memory that is never freed. Keep it in a `static`, so that only the first launch allocates.
template <typename T> T* allocate(size_t count) {
    T* memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

// Makes a call of CUB. The first time, it asks how much memory the call needs, and allocates that.
template <typename Call> void with_workspace(Call call) {
    static size_t bytes;
    static void* workspace = (check(call(nullptr, bytes)), allocate<char>(bytes));
    check(call(workspace, bytes));
}

// Gives null, or what went wrong.
extern "C" __attribute__((visibility("default"))) const char*
enqueue(size_t size, const Array* arrays, size_t count, unsigned launches) {
    static std::string message;
    try {
        for (unsigned i = 0; i < launches; i++) launch(size, Arrays{arrays, count});
        check(cudaGetLastError());
        return nullptr;
    } catch (const std::exception& error) {
        message = error.what();
        return message.c_str();
    }
}
