/* A USB webcam for LD_PRELOAD. /dev/video2 is its metadata node and /dev/video3 gives pictures.
 *
 * Structures and request numbers come from the kernel's own header, so a wrong layout in the caller is refused.
 * Behaviour follows Documentation/userspace-api/media/v4l. A call that a driver would refuse aborts the program.
 *
 * MOCK_FAULT  absent, denied, busy, silent, unplugged, corrupt, fixed (it ignores the mode asked for),
 *             misnamed (its name is cut within a character), pi (/dev/video2 needs the media controller) or
 *             pi-only (so does /dev/video3, which then refuses to stream)
 * MOCK_JPEG   the file sent as each MJPEG frame
 * MOCK_LOG    a file that gets a line when streaming starts and when it stops */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MODES = 6, BUFFERS = 8, LENGTH = 1 << 22, PADDING = 16, METADATA = 2, PICTURES = 3 };

/* As on most webcams, only small pictures reach the full rate uncompressed. Each mode also runs at half its rate. */
static const struct mode { __u32 format, width, height, fps; } modes[MODES] = {
    {V4L2_PIX_FMT_H264, 640, 480, 30},  {V4L2_PIX_FMT_YUYV, 640, 480, 10},  {V4L2_PIX_FMT_YUYV, 160, 120, 30},
    {V4L2_PIX_FMT_MJPEG, 1280, 720, 30}, {V4L2_PIX_FMT_MJPEG, 640, 480, 30}, {V4L2_PIX_FMT_MJPEG, 160, 120, 30},
};
static const __u32 formats[] = {V4L2_PIX_FMT_H264, V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG};

static const struct mode *mode = &modes[2];
static __u32 fps = 30, buffers, queue[BUFFERS], queued, sequence, streaming;
static ino_t inodes[PICTURES + 1];

static int fault(const char *name) { return getenv("MOCK_FAULT") && !strcmp(getenv("MOCK_FAULT"), name); }
static int refuse(int code) { return errno = code, -1; }
static int unplugged(void) { return fault("unplugged") && sequence >= 3; }
static __u32 stride(void) { return mode->format == V4L2_PIX_FMT_YUYV ? mode->width * 2 + PADDING : 0; }

static void record(const char *event) {
    FILE *log = fopen(getenv("MOCK_LOG"), "a");
    fprintf(log, "%s %.4s %ux%u %u\n", event, (const char *)&mode->format, mode->width, mode->height, fps);
    fclose(log);
}

static int node_of(int fd) {
    struct stat status;
    for (int node = METADATA; node <= PICTURES; node++)
        if (!fstat(fd, &status) && !status.st_nlink && status.st_ino == inodes[node]) return node;
    return 0;
}

/* A node is a file in memory, so the caller's mmap needs no stand-in. */
int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int permissions = va_arg(rest, int), node;
    va_end(rest);
    if (sscanf(path, "/dev/video%d", &node) != 1) return syscall(SYS_openat, AT_FDCWD, path, flags, permissions);
    if (fault("absent") || node < METADATA || node > PICTURES) return refuse(ENOENT);
    if (fault("denied")) return refuse(EACCES);
    assert((flags & O_ACCMODE) == O_RDWR);
    int fd = memfd_create("camera", MFD_CLOEXEC);
    struct stat status;
    assert(!ftruncate(fd, BUFFERS * LENGTH) && !fstat(fd, &status));
    inodes[node] = status.st_ino;
    return fd;
}

int poll(struct pollfd *fds, nfds_t count, int millis) {
    struct timespec timeout = {millis / 1000, millis % 1000 * 1000000L};
    if (count != 1 || !node_of(fds->fd)) return ppoll(fds, count, millis < 0 ? NULL : &timeout, NULL);
    if (fault("silent")) return fds->revents = 0; /* The timeout passes at once. */
    usleep(1000000 / fps);
    fds->revents = streaming && queued && !unplugged() ? fds->events & (POLLIN | POLLRDNORM) : POLLERR;
    return 1;
}

/* A YUYV frame is red on the left and blue on the right. With `corrupt`, three frames in four are bad. */
static void fill(int fd, struct v4l2_buffer *buffer) {
    static unsigned char bytes[LENGTH];
    static const unsigned char red[] = {81, 90, 81, 240}, blue[] = {41, 240, 41, 110};
    size_t used = stride() * mode->height;
    for (size_t at = 0; at < used; at += 4) memcpy(bytes + at, at % stride() < mode->width ? red : blue, 4);
    if (mode->format == V4L2_PIX_FMT_MJPEG) {
        FILE *jpeg = fopen(getenv("MOCK_JPEG"), "rb");
        used = fread(bytes, 1, LENGTH, jpeg);
        fclose(jpeg);
    }
    int damage = fault("corrupt") ? sequence % 4 : 3;
    buffer->flags = V4L2_BUF_FLAG_MAPPED | (damage == 0 ? V4L2_BUF_FLAG_ERROR : 0);
    buffer->bytesused = damage == 1 ? used / 2 : damage == 2 ? 0 : used;
    buffer->sequence = sequence++;
    assert(pwrite(fd, bytes, used, buffer->index * LENGTH) == (ssize_t)used);
}

static int exchange(int fd, unsigned request, struct v4l2_buffer *buffer) {
    assert(buffer->type == V4L2_BUF_TYPE_VIDEO_CAPTURE && buffer->memory == V4L2_MEMORY_MMAP && !buffer->reserved2);
    if (request == VIDIOC_DQBUF) {
        assert(streaming && queued);
        if (unplugged()) return refuse(ENODEV);
        buffer->index = queue[0];
        memmove(queue, queue + 1, --queued * sizeof *queue);
        fill(fd, buffer);
    } else if (request == VIDIOC_QBUF) {
        for (__u32 at = 0; at < queued; at++) assert(queue[at] != buffer->index);
        queue[queued++] = buffer->index;
    }
    assert(buffer->index < buffers);
    buffer->length = LENGTH;
    buffer->m.offset = buffer->index * LENGTH;
    return 0;
}

/* The mode at `index` among those of a format, and of a size unless that is 0. */
static const struct mode *find(__u32 format, __u32 width, __u32 height, __u32 index) {
    for (const struct mode *it = modes; it < modes + MODES; it++)
        if (it->format == format && (!width || (it->width == width && it->height == height)) && !index--) return it;
    return NULL;
}

int ioctl(int fd, unsigned long wide_request, ...) {
    va_list rest;
    va_start(rest, wide_request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    unsigned request = wide_request, node = node_of(fd);
    if (!node) return syscall(SYS_ioctl, fd, wide_request, argument);
    assert(node == PICTURES || request == VIDIOC_QUERYCAP);
    switch (request) {
    case VIDIOC_QUERYCAP:
        /* `capabilities` describes the whole device, and `device_caps` this node. */
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .driver = "uvcvideo",
            .card = "Mock Camera",
            .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING | V4L2_CAP_DEVICE_CAPS,
            .device_caps = V4L2_CAP_STREAMING | (node == PICTURES ? V4L2_CAP_VIDEO_CAPTURE : V4L2_CAP_META_CAPTURE),
        };
        struct v4l2_capability *can = argument;
        if (fault("misnamed")) strcpy((char *)can->card, "Cam\xc3\xa9ra int\xc3");
        if (fault("pi-only") || (fault("pi") && node == METADATA)) can->device_caps |= V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_IO_MC;
        return 0;
    case VIDIOC_ENUM_FMT: {
        struct v4l2_fmtdesc *format = argument;
        assert(format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE);
        if (format->index >= sizeof formats / sizeof *formats) return refuse(EINVAL);
        format->pixelformat = formats[format->index];
        return 0;
    }
    case VIDIOC_ENUM_FRAMESIZES: {
        struct v4l2_frmsizeenum *size = argument;
        const struct mode *found = find(size->pixel_format, 0, 0, size->index);
        if (fault("fixed")) return refuse(ENOTTY);
        if (!found) return refuse(EINVAL);
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete = (struct v4l2_frmsize_discrete){found->width, found->height};
        return 0;
    }
    case VIDIOC_ENUM_FRAMEINTERVALS: {
        struct v4l2_frmivalenum *interval = argument;
        const struct mode *found = find(interval->pixel_format, interval->width, interval->height, 0);
        if (!found || interval->index > 1) return refuse(EINVAL);
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete = (struct v4l2_fract){1, found->fps >> interval->index};
        return 0;
    }
    case VIDIOC_S_FMT: {
        struct v4l2_format *format = argument;
        struct v4l2_pix_format *pix = &format->fmt.pix;
        assert(format->type == V4L2_BUF_TYPE_VIDEO_CAPTURE && !buffers);
        if (fault("busy")) return refuse(EBUSY);
        const struct mode *found = find(pix->pixelformat, pix->width, pix->height, 0);
        if (found && !fault("fixed")) mode = found, fps = found->fps / 2;
        *pix = (struct v4l2_pix_format){.width = mode->width, .height = mode->height, .pixelformat = mode->format,
                                        .field = V4L2_FIELD_NONE, .bytesperline = stride(), .sizeimage = LENGTH};
        return 0;
    }
    case VIDIOC_S_PARM: {
        struct v4l2_streamparm *parameters = argument;
        struct v4l2_fract *interval = &parameters->parm.capture.timeperframe;
        assert(parameters->type == V4L2_BUF_TYPE_VIDEO_CAPTURE && !streaming);
        if (fault("fixed")) return refuse(ENOTTY);
        fps = interval->denominator >= mode->fps * interval->numerator ? mode->fps : mode->fps / 2;
        *interval = (struct v4l2_fract){1, fps};
        return 0;
    }
    case VIDIOC_REQBUFS: {
        struct v4l2_requestbuffers *wanted = argument;
        assert(wanted->type == V4L2_BUF_TYPE_VIDEO_CAPTURE && wanted->memory == V4L2_MEMORY_MMAP && !streaming);
        /* A driver may grant more buffers than were asked for. */
        buffers = wanted->count = wanted->count < BUFFERS ? wanted->count + 1 : BUFFERS;
        return 0;
    }
    case VIDIOC_QUERYBUF:
    case VIDIOC_QBUF:
    case VIDIOC_DQBUF:
        return exchange(fd, request, argument);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        assert(*(int *)argument == V4L2_BUF_TYPE_VIDEO_CAPTURE && buffers);
        if (fault("pi-only")) return refuse(EPIPE);
        streaming = request == VIDIOC_STREAMON;
        if (!streaming) queued = 0;
        record(streaming ? "on" : "off");
        return 0;
    default:
        return refuse(ENOTTY);
    }
}
