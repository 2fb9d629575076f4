import asyncio
import multiprocessing
import queue
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed


def work():
    while True:
        results.append(jobs.get() ** 2)
        jobs.task_done()


def consume():
    print(threading.current_thread().name, list(iter(jobs.get, None)))


async def later(value, delay):
    await asyncio.sleep(delay)
    return value


async def main():
    print(await asyncio.gather(later(1, 0.02), later(2, 0.01), asyncio.to_thread(abs, -3)))
    try:
        await asyncio.wait_for(later(0, 60), 0.01)
    except TimeoutError:
        print("timed out")


if __name__ == "__main__":
    jobs, results = queue.Queue(), []
    consumer = threading.Thread(target=consume, name="consumer")
    consumer.start()
    for job in (1, 2, None):
        jobs.put(job)
    consumer.join()

    jobs = queue.Queue()
    for _ in range(2):
        threading.Thread(target=work, daemon=True).start()
    for job in (1, 2, 3, 4):
        jobs.put(job)
    jobs.join()
    print(sorted(results))

    timer = threading.Timer(60, print, ["never"])
    timer.start()
    timer.cancel()
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(int, text) for text in ("1", "x")]
        print(sorted(type(future.exception()).__name__ for future in as_completed(futures)))
    with ProcessPoolExecutor(2) as pool:
        print(list(pool.map(abs, [-1, -2])))
    with multiprocessing.Pool(2) as pool:
        print(pool.starmap(pow, [(2, 3)]), pool.apply_async(abs, [-4]).get())
    asyncio.run(main())
